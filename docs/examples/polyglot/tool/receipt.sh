# Lists the items of an order.
if [ $# -ne 1 ]; then
    echo "usage: receipt.sh ORDER" >&2
    exit 2
fi
sed -n 's/.*"item": "\([^"]*\)".*/- \1/p' "$1"

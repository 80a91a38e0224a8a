set -e
nightward capture tool-order --group tool < order.json
nightward capture tool-receipt --group tool -- sh tool/receipt.sh order.json
nightward capture tool-usage --group tool -- sh tool/receipt.sh

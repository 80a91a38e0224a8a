"""The build chores behind `./x`. They use only the standard library, except the wheel's hook."""

"""The commands that need a browser. They join `farm` through the entry points `farm.commands`."""

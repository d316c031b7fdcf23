"""The typed tree, and what works on it alone: type rules, visitors and printers."""

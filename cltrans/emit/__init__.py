"""From a changed tree to text: printing, checking the output, and its guards."""

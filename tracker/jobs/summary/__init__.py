"""From recordings to a table of behaviour. docs/summary.md defines each measure."""

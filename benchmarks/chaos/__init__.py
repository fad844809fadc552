"""The farm under faults and at size. docs/faults.md and docs/sizing.md say what each command shows."""

"""What a submission would record, worked out on the submitter's machine."""

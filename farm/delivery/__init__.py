"""Getting a batch's results to the submitter: waiting for them, and fetching them into a folder."""

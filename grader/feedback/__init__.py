"""The views of the gradebook: each student's files, the class table and the summary."""

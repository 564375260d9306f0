"""The GPU stage: trains with a student's own answers in the sandbox, and marks how the result plays."""

"""The cheapest changes that get a refused applicant approved, on arrays of shape (features, people)."""

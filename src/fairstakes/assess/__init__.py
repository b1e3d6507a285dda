"""Any rule, and a population, to its figures: incentives, approvals, performance and their limits."""

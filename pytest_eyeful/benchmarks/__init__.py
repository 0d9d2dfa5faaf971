"""One folder for each benchmark, with its dataset and its own scorers, reviewers and judges."""

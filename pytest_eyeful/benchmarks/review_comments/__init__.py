"""A team's own pull request comments as the answers."""

"""A cycle's actions, a file for each stage. A stage does one batch at a time, and moves on when none is left."""

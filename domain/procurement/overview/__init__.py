"""Looking at jobs: the search, one job's trace and files, and the summary of many."""

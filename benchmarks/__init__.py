"""`make bench NAME=…`: each module measures ours and a baseline in turn, in one run."""

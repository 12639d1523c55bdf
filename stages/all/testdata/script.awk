NR == 1 || $5 == day

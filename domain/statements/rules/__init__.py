"""Plain functions over plain values, shared by the server and `liuzhuan statements preview`. Amounts are in fen."""

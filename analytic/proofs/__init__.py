"""What `certified`, `complete` and `proved` rest on. A verb hands it any guesses."""

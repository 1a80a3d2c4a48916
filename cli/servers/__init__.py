"""The embedded servers and the product's own processes: installed, started and watched."""

"""An invented company whose cases are driven through the public API, as its people and programs would."""

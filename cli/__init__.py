"""The `liuzhuan` command and the embedded servers."""

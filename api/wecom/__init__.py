"""WeCom's sign-in and callbacks, its cards' thumbnails, and its members."""

from api.wecom import callbacks, members, sign_in, thumbnails

ROUTERS = [sign_in.router, callbacks.router, thumbnails.router, members.router]

from api.pages import page_router

router = page_router()

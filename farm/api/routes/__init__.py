"""A router for each topic. `farm.api.app.ROUTERS` lists them."""

"""One effect each, safe to run twice. This layer joins the domain and the gateways."""

from tests.host.serve.mount.conftest import mounted  # noqa: F401

from tests.nightly.scene import anywhere, cheap_pdf, scene, stage  # noqa: F401

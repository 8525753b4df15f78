from tests.nightly.incidents import rows  # noqa: F401
from tests.nightly.scene import anywhere, cheap_pdf, scene, stage  # noqa: F401

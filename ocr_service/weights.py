"""Which OCR models are needed, and where they are kept."""

from pathlib import Path

from config.settings import Settings
from ocr_service.errors import NoWeights

ORIENTATION = "PP-LCNet_x1_0_doc_ori"
DETECTION = "PP-OCRv6_tiny_det"
FIRST_READER = "PP-OCRv6_tiny_rec"
SECOND_READER = "PP-OCRv6_small_rec"
MODELS = (ORIENTATION, DETECTION, FIRST_READER, SECOND_READER)

DESCRIPTION = "inference.yml"
NETWORK = "inference.onnx"

HOW_TO_GET = "Run `liuzhuan models fetch`, or set LIUZHUAN_OCR_MODELS to a folder that holds them."
_HOW_TO_GET_ZH = "请人工填写，并请管理员运行 liuzhuan models fetch，或把 LIUZHUAN_OCR_MODELS 设为模型所在的文件夹。"


def folder(settings: Settings) -> Path:
    return settings.ocr_models or settings.home / "models"


def model_folder(root: Path, model: str) -> Path:
    """Named like the model's repository on the hubs, so that a copy of the repository works as it is."""
    return root / f"{model}_onnx"


def missing(root: Path) -> list[Path]:
    files = (model_folder(root, model) / name for model in MODELS for name in (DESCRIPTION, NETWORK))
    return [file for file in files if not file.is_file()]


def find(settings: Settings) -> Path | None:
    root = folder(settings)
    return None if missing(root) else root


def require(settings: Settings) -> Path:
    root = folder(settings)
    if absent := missing(root):
        raise NoWeights(
            f"There are no OCR weights: {absent[0]} is missing. {HOW_TO_GET}",
            f"尚未安装文字识别模型，无法自动识别合同。{_HOW_TO_GET_ZH}",
        )
    return root


def damaged(path: Path) -> NoWeights:
    return NoWeights(
        f"The OCR weights in {path} cannot be loaded; delete that folder. {HOW_TO_GET}",
        f"文字识别模型 {path.name} 已损坏，需要删除后重新获取。{_HOW_TO_GET_ZH}",
    )

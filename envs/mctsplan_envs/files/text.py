"""Bytes to text, for files that do not say how they were encoded."""

from mctsplan import SettingError

# In a short file several code pages fit almost equally well. Such a near tie goes to the more usual one.
CANDIDATES = {
    **dict.fromkeys(["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"], 1.0),
    **dict.fromkeys(["utf-32", "utf-32-le", "utf-32-be"], 1.0),
    "cp1252": 1.3,
    **dict.fromkeys(["cp1250", "cp1254", "cp1257", "iso8859-2", "mac-roman", "cp850"], 1.2),
    **dict.fromkeys(["cp1251", "cp866", "cp1253", "cp1255", "cp1256", "cp874"], 1.0),
    **dict.fromkeys(["cp932", "cp949", "gb18030", "big5"], 1.0),
}
"""The encodings that chardet chooses among, and the weight of its confidence in each."""


def likeliest_encoding(data: bytes) -> str:
    import chardet  # here, so that `import mctsplan_envs` stays quick

    results = chardet.detect_all(
        data.rstrip(b"\x1a"),  # DOS ends a file with Ctrl-Z
        ignore_threshold=True,
        max_bytes=len(data) + 1,
        include_encodings=CANDIDATES,
        compat_names=False,
    )
    best = max(results, key=lambda result: result["confidence"] * CANDIDATES.get(result["encoding"] or "", 1))
    return best["encoding"] or "utf-8"


def decode(path: str, data: bytes, encoding: str, remedy: str) -> str:
    try:
        # Files that were joined keep a byte order mark each.
        return data.decode(encoding).replace("\ufeff", "").removesuffix("\x1a")
    except LookupError:
        raise SettingError(
            f"--encoding {encoding} is not known. Give one such as utf-8, utf-16, cp1252 or cp1250."
        ) from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise SettingError(f"{path}, line {line}: this is not text in {encoding}. {remedy}") from None

"""Bytes become the text that was saved, and a guess is said to be one."""

import pytest
from file_samples import SAMPLES, content

from mctsplan import SettingError


def towns(names):
    return "name;x;y\r\n" + "".join(f"{name};{n};{n * n}\r\n" for n, name in enumerate(names.split(",")))


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        *(("Säge,北京", name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        ("Tromsø,Genève,São Paulo,Œuvre,L’Haÿ-les-Roses", "cp1252"),
        ("Orléans,Nîmes,Paris,Besançon", "cp1252"),
        ("Málaga,Cádiz,Logroño,León", "cp1252"),
        ("Přerov,Kroměříž,Ústí,Plzeň", "cp1250"),
        ("Łódź,Wrocław", "cp1250"),
        ("Москва,Склад", "cp1251"),
        ("Αθήνα,Πάτρα,Βόλος", "cp1253"),
        ("İzmir,Muğla,Eskişehir,Iğdır", "cp1254"),
        ("Šiauliai,Klaipėda,Panevėžys", "cp1257"),
        ("Säge,Café Müller", "mac_roman"),
        ("東京,旋盤", "cp932"),
        ("서울,부산", "cp949"),
        ("北京,车床,上海", "gbk"),
    ],
)
def test_names_survive_their_encoding(read_text, names, encoding):
    model = read_text(towns(names).encode(encoding))
    assert model.places.names == tuple(names.split(","))
    assert any("--encoding" in remark for remark in model.assumed) == (not encoding.startswith("utf"))


def test_a_given_encoding_overrules_the_guess(read_text):
    model = read_text(towns("Málaga,Logroño").encode("cp1252"), encoding="cp1250")
    assert model.places.names == ("Málaga", "Logrońo")
    assert not any("--encoding" in remark for remark in model.assumed)


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [("utf-8", "line 3: this is not text in utf-8"), ("elvish", "not known"), ("hex", "not known")],
)
def test_a_wrong_encoding_is_refused(read_text, encoding, cause):
    with pytest.raises(SettingError, match=cause):
        read_text(towns("Bonn,Köln").encode("cp1252"), encoding=encoding)


def test_the_end_mark_of_dos(read_text):
    assert content(read_text(SAMPLES["orlib"] + "\x1a")) == content(read_text(SAMPLES["orlib"]))

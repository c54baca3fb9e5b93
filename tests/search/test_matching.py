"""Which spellings find a text: versions, dotted names, and the forms of a word in other languages."""

import subprocess
import sys

import pytest

from engram_core.text import terms
from tests.support.inprocess import read, remember, search
from tests.support.world import ROOT

VERSIONS = {
    "Released 0.4.4.": ["0.4.4", "v0.4.4", "V0.4.4?"],
    "Tagged v0.4.3": ["0.4.3", "v0.4.3"],
    "Pinned lib@4.0.4": ["4.0.4"],
    "Shipped tool-0.4.41.tar.gz": ["0.4.41"],
    "Built with go1.25.6": ["1.25.6", "1.25", "go1.25.6"],
    "Tried 2.1.0-rc1": ["2.1.0"],
    "الإصدار ٢.٥.١": ["2.5.1", "٢.٥.١"],
    "The host is 10.0.4.4": ["10.0.4.4"],
}
FORMS = {
    "Rechnungen archivieren": ["Rechnung", "archiviert"],
    "Die Verbindung zum Haus ist langsam": ["Verbindungen", "Häuser", "langsamen"],
    "Nous avons déployé les journaux": ["déployer", "deployer", "journal"],
    "Corregimos la validación": ["validaciones", "corregir"],
    "As configurações foram apagadas": ["configuração", "apagar"],
    "Aggiornare i pacchetti": ["pacchetto", "aggiornato"],
    "De bestanden zijn verwijderd": ["bestand", "verwijderen"],
    "Användarna loggas ut": ["användare"],
    "Usunięto użytkowników": ["użytkownik", "użytkownika"],
    "Исправлена ошибка в новой миграции": ["ошибки", "ошибками", "миграция", "новый"],
    "Οι χρήστες αποσυνδέονται": ["χρήστης"],
    "تم إصلاح الملفات والمستخدمين": ["ملف", "الملف", "ملفات", "مستخدم", "المستخدمون", "الإصلاح"],
    "خدمات الدفع تدعم لغة واحدة لعميل": ["خدمة", "الخدمة", "خدماتنا", "خدمتين", "لغات", "اللغات", "عميل"],
    "The label reads Größen in the menu": ["Größe"],
}
ENGLISH = ["The plane is on the general list", "The station has a car"]


def test_a_version_finds_itself_and_no_other(db):
    for text in VERSIONS:
        remember(db, text)
    found = {query: search(db, query) for queries in VERSIONS.values() for query in queries}
    assert found == {query: [text] for text, queries in VERSIONS.items() for query in queries}
    assert search(db, "0.4.5") == search(db, "4.4") == []


def test_a_dotted_name_outranks_its_parts_and_they_find_it(db):
    whole = "Personal hooks belong in .claude/settings.local.json, which git ignores."
    for text in (whole, "Local settings are JSON", "Edit settings.json"):
        remember(db, text)
    assert search(db, "settings.local.json")[0] == whole
    assert search(db, "settings.json")[0] == "Edit settings.json"
    assert whole in search(db, "local")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Done. Next...later, e.g. now", "done next later e g now"),
        ("os.getCwd()", "os get cwd getcwd os.getcwd"),
        ("dev1.2 v1.2.x", "dev 1.2 1.2 x"),
        ("修复了app.py。", "修复 复了 app py app.py"),
    ],
)
def test_what_a_dot_joins(text, expected):
    assert terms._terms(text, with_single_characters=False) == expected.split()


def test_one_word_finds_its_other_forms_in_a_store_of_many_languages(db):
    for text in (*FORMS, *ENGLISH):
        remember(db, text)
    found = {query: search(db, query) for queries in FORMS.values() for query in queries}
    assert found == {query: [text] for text, queries in FORMS.items() for query in queries}


def test_english_is_not_stemmed_as_another_language(db):
    for text in (*FORMS, *ENGLISH):
        remember(db, text)
    assert search(db, "planen") == search(db, "stationen") == search(db, "caro") == []


def test_the_form_that_was_typed_comes_first(db):
    for text in ("Ошибки входа", "Ошибка оплаты", "Ошибки сети", "Всё работает"):
        remember(db, text)
    assert search(db, "ошибки")[-1] == "Ошибка оплаты"
    assert search(db, "ошибки оплата")[0] == "Ошибка оплаты"


def test_function_words_of_a_foreign_question_match_nothing(db):
    for text in ("Die Tests sind nicht schnell", "Rechnungen archivieren"):
        remember(db, text)
    assert search(db, "Warum ist die Rechnung nicht da?") == ["Rechnungen archivieren"]


def test_kept_turns_match_in_other_forms(db, world, shop):
    talk = world.transcript(shop).user("Warum fehlen die Rechnungen?").assistant("Das Konto ist gesperrt.")
    read(db, talk.path, keep_turns=True)
    first, *_ = world.json("search", "Kontos", "--in", "conversation", cwd=shop)
    assert first["text"] == "Das Konto ist gesperrt."


def test_the_quick_path_matches_forms_too(db, world):
    remember(db, "Исправлена ошибка")
    assert [hit["text"] for hit in world.json("search", "ошибками")] == ["Исправлена ошибка"]


def test_a_store_of_english_loads_no_stemmer(db):
    for text in (*ENGLISH, "Use pnpm"):
        remember(db, text)
    code = (
        "import sys, engram_core.api as api; hits = api.Engram.open().search('planes pnpm');"
        " print(len(hits), 'snowballstemmer' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).split() == [
        "2",
        "False",
    ]


def test_a_forgotten_word_leaves_no_spelling(db, world):
    memory = remember(db, "Zwetschgenknödel abbestellen")
    remember(db, "Rechnungen archivieren")
    world.engram("forget", memory)
    assert "zwetschgen" not in world.on_disk().lower()
    assert search(db, "Rechnung") == ["Rechnungen archivieren"]

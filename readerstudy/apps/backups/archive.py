"""What a backup's zip holds."""

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
DATABASE = "database.sqlite3"
SEALED_KEY = "pseudonym_key.sealed"
FILES = "files/"

WITHOUT_KEY = (
    "hospital numbers will no longer match the patients imported so far: a later table or link table will "
    "not find them, and an exam of theirs that is imported again will get a new pseudonym. Studies, "
    "readings, models and exports are not affected."
)

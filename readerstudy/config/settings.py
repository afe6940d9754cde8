"""Django's and Celery's settings, from the environment. docs/operating.md lists the variables."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url

from readerstudy.config.home import open_home, secret

HOME = open_home()
_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the templates and the built bundle inside the package; a checkout has them beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

SECRET_KEY = secret(HOME, "secret_key")
PSEUDONYM_KEY = secret(HOME, "pseudonym_key")

PUBLIC_URL = os.environ.get("READERSTUDY_URL", "").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https://")
SESSION_COOKIE_AGE = 12 * 60 * 60

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.forms",
    "readerstudy.config",
    "readerstudy.apps.accounts",
    "readerstudy.apps.audit",
    "readerstudy.apps.jobs",
    "readerstudy.apps.cases",
    "readerstudy.apps.truth",
    "readerstudy.apps.intake",
    "readerstudy.apps.predictions",
    "readerstudy.apps.studies",
    "readerstudy.apps.reading",
    "readerstudy.apps.analysis",
    "readerstudy.apps.protocol",
    "readerstudy.apps.conduct",
    "readerstudy.apps.erasure",
    "readerstudy.apps.workstation",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "readerstudy.config.headers.protective_headers",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "readerstudy.config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.templatetags.static"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "readerstudy.config.forms.Renderer"
STATIC_URL = "/static/"
STATIC_ROOT = _ASSETS / "static" / "dist"

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
if _database_url := os.environ.get("READERSTUDY_DATABASE_URL"):
    DATABASES = {"default": dj_database_url.parse(_database_url, conn_max_age=60, conn_health_checks=True)}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": str(HOME / "readerstudy.sqlite3"),
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                # A deferred transaction that turns to writing fails at once instead of waiting its turn.
                "transaction_mode": "IMMEDIATE",
                "timeout": 20,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
            },
        }
    }

STORAGES = {
    "default": {"BACKEND": "readerstudy.config.storage.DurableStorage", "OPTIONS": {"location": HOME}},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
# Uploads still hold identifiers, so they touch no folder but this one.
QUARANTINE = HOME / "quarantine"
FILE_UPLOAD_TEMP_DIR = str(QUARANTINE)
FILE_UPLOAD_HANDLERS = ["readerstudy.apps.intake.quarantine.NamelessUploadHandler"]
FILE_UPLOAD_PERMISSIONS = 0o600
DATA_UPLOAD_MAX_NUMBER_FILES = 1_000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 50_000

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:sign_in"
LOGIN_REDIRECT_URL = "home"
# A message may carry a one-time link, which does not belong in a cookie.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

LANGUAGE_CODE = "en-gb"
TIME_ZONE = os.environ.get("READERSTUDY_TIME_ZONE", "UTC")
USE_I18N = False

EMAIL_HOST = os.environ.get("READERSTUDY_MAIL_HOST", "")
EMAIL_PORT = int(os.environ.get("READERSTUDY_MAIL_PORT", "587"))
EMAIL_HOST_USER = os.environ.get("READERSTUDY_MAIL_USER", "")
EMAIL_HOST_PASSWORD = os.environ.get("READERSTUDY_MAIL_PASSWORD", "")
EMAIL_USE_SSL = EMAIL_PORT == 465
EMAIL_USE_TLS = not EMAIL_USE_SSL and EMAIL_HOST not in ("localhost", "127.0.0.1")
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = os.environ.get("READERSTUDY_MAIL_FROM", EMAIL_HOST_USER)

# By name, so that Celery is loaded only when a job is sent.
CELERY_APP = "readerstudy.config.celery.app"
CELERY_BROKER_URL = os.environ.get("READERSTUDY_BROKER_URL") or f"sqla+sqlite:///{HOME / 'broker.sqlite3'}"
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # A warning of this logger prints the address, which may be a one-time link.
    "loggers": {"django.request": {"level": "ERROR"}},
}

"""Nothing needs setting. docs/operators.md lists the environment variables that change these defaults."""

from importlib.util import find_spec
from pathlib import Path

import django_stubs_ext

from sanitation_site import environment, sign_in
from sanitation_site.data_folder import data_folder, demo_kind, secret_key


def _folder_of(package: str) -> Path:
    """Where a package is installed, found without importing it."""
    spec = find_spec(package)
    assert spec
    assert spec.origin
    return Path(spec.origin).parent


django_stubs_ext.monkeypatch()
PACKAGE = Path(__file__).parent

DATA = data_folder()
DEMO = demo_kind(DATA)
SECRET_KEY = environment.text("BROOMLINE_SECRET_KEY") or secret_key(DATA)
DEBUG = False

# The public address, and all that follows from it
_address = environment.site_address()
SITE_URL = _address.geturl()
_https = _address.scheme == "https"
ALLOWED_HOSTS = [_address.hostname or "", "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [SITE_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _https
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _https
SECURE_HSTS_SECONDS = 365 * 86400 if _https else 0
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _https else None
SECURE_REDIRECT_EXEMPT = [r"^health/$"]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",  # for allauth's pages
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "core",  # Broomline's own apps follow it; see core.discovery
    "fleet",
    "uploads",
    "registry",
    "timelines",
    "streets",
    "training",
    "rights",
    "dashboard",
]
MIDDLEWARE = [
    "core.call_stack.in_one_chunk",
    "django.middleware.security.SecurityMiddleware",
    "sanitation_site.web.static_files.serve",
    "sanitation_site.web.compression.CompressionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "dashboard.middleware.safe_defaults",
    "uploads.api.shortcut.straight_to_view",
    "dashboard.submissions.OnceOnlyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "dashboard.middleware.limit_forms",
    "allauth.account.middleware.AccountMiddleware",
    "dashboard.accounts.second_factor.SecondFactorMiddleware",
]
CSRF_FAILURE_VIEW = "dashboard.submissions.stale_form"
ROOT_URLCONF = "sanitation_site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE / "templates", PACKAGE.parent / "templates"],  # in the wheel, and in a checkout
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.templatetags.i18n", "django.templatetags.static", "dashboard.templatetags.broomline"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "dashboard.navigation.page_frame",
            ],
        },
    }
]

FORM_RENDERER = "dashboard.forms.Renderer"

STATIC_URL = "/static/"
STATICFILES_DIRS = [
    ("plotly", _folder_of("plotly") / "package_data"),
    ("leaflet", _folder_of("xstatic.pkg.leaflet") / "data"),
]

DATABASES = {"default": environment.database(DATA)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "dashboard_cacheentry",
        "OPTIONS": {"MAX_ENTRIES": 1_000_000},  # a full cache drops entries, and with them the locks on logins
    }
}

MEDIA_ROOT = DATA / "files"
STORAGES: dict[str, dict[str, object]] = {
    "default": environment.storage(),
    "staticfiles": {"BACKEND": "sanitation_site.web.static_files.VersionedStorage"},
}

REDIS_URL = environment.redis_url()
LEASE_S = environment.seconds("BROOMLINE_LEASE_S", 30)
METRICS_TOKEN = environment.text("BROOMLINE_METRICS_TOKEN")
MAP_TILES = environment.map_tiles()
MAP_CREDIT = environment.text("BROOMLINE_MAP_CREDIT")

LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "fleet"
AUTHENTICATION_BACKENDS = ["dashboard.accounts.sessions.LoginBackend"]
SESSION_ENGINE = "dashboard.accounts.sessions"
SESSION_SERIALIZER = "dashboard.encryption.SessionSerializer"
CLIENT_ADDRESS = "sanitation_site.proxy.client_address"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{rule}Validator"}
    for rule in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
ACCOUNT_ADAPTER = "dashboard.accounts.adapters.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_RATE_LIMITS = {"login_failed": "10/15m/key"}

SECOND_FACTOR_ROLES = sign_in.second_factor_roles()
MFA_ADAPTER = "dashboard.accounts.adapters.SecondFactorAdapter"
MFA_SUPPORTED_TYPES = ["totp", "webauthn", "recovery_codes"]
MFA_PASSKEY_LOGIN_ENABLED = True
MFA_RATE_LIMITS = {"webauthn_login": "120/m/ip"}  # a depot shares one address
MFA_TOTP_ISSUER = "Broomline"
MFA_TOTP_TOLERANCE = 1  # half a minute either way, for a slow link or a phone's clock

SOCIALACCOUNT_PROVIDERS = sign_in.providers()
SOCIALACCOUNT_ADAPTER = "dashboard.accounts.single_sign_on.ProviderAdapter"
SOCIALACCOUNT_LOGIN_ON_GET = True  # the content policy lets no form lead to another host

EMAIL_ENABLED = bool(environment.text("EMAIL_URL"))
vars().update(environment.email())
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = environment.sender()

TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"
LANGUAGE_COOKIE_AGE = 365 * 86400
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
# Listed so that their words come before those of libraries. The second rewords allauth's pages.
LOCALE_PATHS = [PACKAGE.parent / "dashboard" / "locale", PACKAGE.parent / "dashboard" / "accounts" / "wording"]
FORMAT_MODULE_PATH = "dashboard.formats"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "dashboard.api.auth.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["uploads.api.rendering.QuickJSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "uploads.api.errors.as_json",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS: dict[str, object] = {
    "TITLE": "Broomline",
    "VERSION": "1",
    "DESCRIPTION": "Demo: all data on this site is simulated." if DEMO == "simulated" else "",
    "POSTPROCESSING_HOOKS": [],  # choices stay in their fields, many of which share a name such as "state"
    "SERVE_AUTHENTICATION": [],
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "line": {
            "class": "sanitation_site.logs.WithoutKeys",
            "format": "{asctime} {levelname} {name}: {message}",
            "style": "{",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}, "gunicorn.error": {"handlers": [], "propagate": True}},
}

from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.views.i18n import set_language

from dashboard.accounts import account, recovery, service_tokens
from dashboard.accounts.first_admin import welcome

urlpatterns = [
    path(
        "login/",
        auth.LoginView.as_view(template_name="accounts/login.html", extra_context={"title": _("Log in")}),
        name="login",
    ),
    path("login/code/", recovery.use_code, name="login-code"),
    path("login/forgot/", recovery.ask_for_link, name="password-forgot"),
    path("login/reset/<str:uidb64>/<str:token>/", recovery.FollowLink.as_view(), name="password-reset"),
    path("account/", account.account, name="account"),
    path("account/password/", account.change_password, name="account-password"),
    path("account/email/", account.change_email, name="account-email"),
    path("account/token/", account.issue_token, name="account-token"),
    path("account/token/revoke/", account.revoke_token, name="account-token-revoke"),
    path("setup/tokens/", service_tokens.token_list, name="service-tokens"),
    path("setup/tokens/new/", service_tokens.issue, name="service-token-new"),
    path("setup/tokens/<int:pk>/revoke/", service_tokens.revoke, name="service-token-revoke"),
    path("logout/", login_not_required(auth.LogoutView.as_view()), name="logout"),
    path("language/", login_not_required(set_language), name="language"),
    path("welcome/<str:token>/", welcome, name="welcome"),
]

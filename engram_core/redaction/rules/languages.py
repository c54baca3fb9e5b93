"""Holds the words for a password and for logging in, in the main languages.

A word is written as a cue: in lower case, perhaps with a lookahead.
"""

# Each may have an ending, as in "wachtwoorden" or "şifresi".
OTHER_WORDS_FOR_PASSWORD = (
    "kennwort wachtwoord lösenord adgangskode kodeord passord salasan lykilorð"  # northern Europe
    r" contraseña contrasena contrasenya clave(?![a-z]) senha(?![a-z]) mdp(?![a-z]) parol(?=[aăe]\b|[ai]s)"
    " hasło hasła haslo heslo geslo lozink jelsz slaptažod şifre sifre κωδικ"  # central and southern Europe
    " парол лозинк"  # Cyrillic
    " مرور رمز گذرواژه باسورد סיסמ"  # Arabic, Persian and Hebrew
    " पासवर्ड পাসওয়ার্ড கடவுச்சொல் รหัส khẩu khau(?![a-z]) sandi(?![a-z])"  # southern Asia
    " 密码 密碼 口令 パスワード パスフレーズ 비밀번호 비번 암호(?!화)"  # Chinese, Japanese and Korean
)

# Words that suggest that a password may be near: logging in, locking, accounts, and tools that take one.
LOGIN_WORDS = (
    r"log(?=(?:ged|ging)?[\s-]?(?:in|on)(?:to)?\b) sign(?=(?:ed|ing)?[\s-]?in\b|\() cred(?=(?:ential)?s?\b)"
    r" authenticat auth(?=\(|\s[\x22']) cipher(?=\W)"
    r" secret(?![a-z]) unlock"
    r" crypt(?=ed\s(?:with|using)|\(|\s(?:it|with)) protected(?=\s(?:with|by))"
    r" user(?=(?:name)?\s?[:=/]|name) admin(?=\s?[:/]|\sand) account(?=[\s:]) sudo(?=\s) wifi wi-fi wlan wpa"
    r" ssh(?=\s\S+@) expect(?=\s\W) salt(?=\W?\s?[:=]) pepper(?=\W?\s?[:=])"
    r" keychain keystore truststore vpn community(?=\s) psexec freerdp 🔑 🔐"
    r" connect(?=\w{0,12}\() mysqli pdo(?=\() bind(?=(?:_s)?\() fernet"
    r" zugang benutzer identifiant connexion usuario usuário credencia acceso acesso utente"
    r" schlüssel clé(?!\w) chave(?![a-z]) chiave klucz giriş"
    r" логин ключ токен доступ 账号 帐号 密钥 令牌 登录 ログイン トークン 로그인 계정 토큰"
)


def pattern_of(words: str) -> str:
    """Returns the pattern that matches any of the words, in any case."""
    return f"(?i:{'|'.join(words.split())})"

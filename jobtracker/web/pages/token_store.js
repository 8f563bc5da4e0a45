// Where this browser keeps the user's token.

const key = "muster.token";
const longestCookieSeconds = 400 * 24 * 60 * 60;

// With plain HTTP on loopback, the first label of the host changes at each start of the jobtracker:
// see ../page_hosts.h. Only a cookie can outlast that. The jobtracker reads no cookies.
const cookieDomain = /^[0-9a-f]{16}\.([0-9a-f]{16}\.localhost)$/.exec(location.hostname)?.[1];

/**
 * @param {string} value
 * @param {number} seconds
 */
function setCookie(value, seconds) {
  document.cookie = `${key}=${value}; Domain=${cookieDomain}; Max-Age=${seconds}; SameSite=Lax`;
}

export function storedToken() {
  if (!cookieDomain) return localStorage.getItem(key);
  const cookie = document.cookie.split("; ").find((each) => each.startsWith(`${key}=`));
  return cookie?.slice(key.length + 1) ?? null;
}

/** @param {string} token */
export function signIn(token) {
  if (cookieDomain) setCookie(token, longestCookieSeconds);
  else localStorage.setItem(key, token);
}

export function signOut() {
  if (cookieDomain) setCookie("", 0);
  else localStorage.removeItem(key);
}

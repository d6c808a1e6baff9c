// The stylesheet's colours, for what scripts draw.

export function themeColour(token) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${token}`).trim();
}

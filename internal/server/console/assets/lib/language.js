import { recall } from './preferences.js';

export function locale() {
  const wanted = recall('language') ?? navigator.language;
  if (wanted.startsWith('zh')) return 'zh-CN';
  return navigator.language.startsWith('en') ? navigator.language : 'en';
}

/** The API's name for the console's language. */
export const languageCode = () => t('en', 'zh');

/**
 * Picks a wording. Both stand where they are used, so that the type checker finds a missing one.
 * @template T
 * @param {T} english
 * @param {T} chinese
 */
export function t(english, chinese) {
  return locale() === 'zh-CN' ? chinese : english;
}

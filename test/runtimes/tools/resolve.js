/** The URL that a package's name means in this folder. */
export const toolUrl = (name) => import.meta.resolve(name);

/**
 * The model that a person means by `PROVIDER/MODEL`, or by `MODEL` where that is clear.
 * @template {{ id: string }} Model
 * @param {Model[]} models With ids of the first form.
 * @param {string} name
 * @param {string} [provider] The one in use, which wins where several have the model.
 */
export function modelNamed(models, name, provider) {
  const exact = [name, `${provider}/${name}`].flatMap((id) => models.filter((model) => model.id === id));
  const found = exact.length > 0 ? [exact[0]] : models.filter(({ id }) => id.slice(id.indexOf("/") + 1) === name);
  if (found.length === 1) return found[0];
  const ids = found.map(({ id }) => id).join(", ");
  throw new Error(ids ? `${name} could be any of ${ids}` : `the agent has no model ${name}`);
}

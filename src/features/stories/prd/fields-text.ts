function isEmpty(value: unknown): boolean {
  return (
    value === null || value === undefined || value === '' || (typeof value === 'object' && !Object.keys(value).length)
  );
}

function indented(text: string): string {
  return text.replaceAll('\n', '\n  ');
}

/** Any value of a PRD as an outline. Unlike JSON or YAML it escapes nothing, so an agent reads each text as it was written. */
export function fieldsText(value: unknown): string {
  if (isEmpty(value)) return '';
  if (typeof value !== 'object' || value === null) return String(value).trim();
  const lines = Object.entries(value).map(([key, inner]) => {
    const text = indented(fieldsText(inner));
    if (!text || Array.isArray(value)) return text && `- ${text}`;
    return typeof inner === 'object' || text.includes('\n') ? `${key}:\n  ${text}` : `${key}: ${text}`;
  });
  return lines.filter(Boolean).join('\n');
}

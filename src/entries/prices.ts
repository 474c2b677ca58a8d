// A bundle of its own, since loading the prices takes longer than a whole hook. Nothing here can fetch any.
export { calcPrice } from '@pydantic/genai-prices';

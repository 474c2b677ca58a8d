// Preloaded by `daysLater` in clock.ts.
const RealDate = Date;
const now = () => RealDate.now() + Number(process.env.TEST_DAYS_LATER) * 86_400_000;

globalThis.Date = new Proxy(RealDate, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length ? args : [now()], newTarget),
  get: (target, key) => (key === 'now' ? now : target[key]),
});

/** Next.js calls this as an instance starts, so approved refunds are paid even if no request ever comes. */
export async function register(): Promise<void> {
  if (process.env.NEXT_RUNTIME !== 'nodejs') return;
  const { instance } = await import('./lib/instance');
  await instance();
}

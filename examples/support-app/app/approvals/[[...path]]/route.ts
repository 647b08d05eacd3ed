import { createHandler } from 'handraise/server';
import type { NextRequest } from 'next/server';
import { instance } from '../../../lib/instance';
import { employeeIn, identityOf } from '../../../lib/sign-in';

function authenticate(request: NextRequest) {
  const employee = employeeIn(request.cookies);
  return employee && identityOf(employee);
}

// Made at the first request, since `next build` loads this file too, and must open no store.
let handler: ((request: NextRequest) => Promise<Response>) | undefined;

async function handle(request: NextRequest): Promise<Response> {
  handler ??= createHandler((await instance()).hr, { authenticate });
  return handler(request);
}

export { handle as GET, handle as POST };

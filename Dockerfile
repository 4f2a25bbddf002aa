# Millrace on Node, with no topology. deploy/app/Dockerfile builds an application's image on it.
FROM node:24-slim AS build
WORKDIR /build
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json tsconfig.build.json ./
COPY bin bin
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-slim
# A module under /app finds the package here, and an application's own `npm ci` leaves it alone.
WORKDIR /node_modules/millrace
COPY --from=build /build/package.json ./
COPY --from=build /build/node_modules node_modules
COPY --from=build /build/bin bin
COPY --from=build /build/dist dist
COPY --from=build /build/src/admin/page src/admin/page
WORKDIR /app
RUN mkdir state && chown 1000:1000 . state
USER 1000:1000
ENV NODE_ENV=production MILLRACE_STATE_DIR=/app/state MILLRACE_HTTP_HOST=0.0.0.0 MILLRACE_HTTP_PORT=9464
EXPOSE 9464
ENTRYPOINT ["node", "/node_modules/millrace/bin/millrace.js"]
CMD ["--help"]

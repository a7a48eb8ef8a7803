FROM node:24-slim AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build

# The programs are bundles, so the image holds no node_modules.
FROM node:24-slim
WORKDIR /app
COPY --from=build /src/package.json /src/LICENSE ./
COPY --from=build /src/dist ./dist
ENV NODE_ENV=production
USER 1000:1000
EXPOSE 8443 9090
ENTRYPOINT ["node", "/app/dist/keda-kafka-webhook.js"]

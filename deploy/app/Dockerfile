# First, in Millrace's checkout: docker build -t millrace .
FROM millrace
# With dependencies of your own, also copy package.json and its lock file, and run `npm ci --omit=dev`.
COPY topology.ts ./
CMD ["run", "topology.ts"]

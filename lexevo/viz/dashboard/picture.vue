<template>
  <img class="lexevo-picture" :src="source" :alt="description" @click="report" />
</template>

<script>
module.exports = {
  methods: {
    report(event) {
      this.point([event.offsetX / event.target.width, event.offsetY / event.target.height]);
    },
  },
};
</script>
